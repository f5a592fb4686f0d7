// Adds up the time spent in each of NP_REGIONS regions, for a profile. No region is inside another.

#include <algorithm>
#include <chrono>

struct np_region { double first_start, seconds, count; };

static np_region* np_regions;
static std::chrono::steady_clock::time_point np_call_start;
static double np_region_start;

static double np_now() { return std::chrono::duration<double>(std::chrono::steady_clock::now() - np_call_start).count(); }

extern "C" void np_record_regions(np_region* regions) {
    std::fill_n(np_regions = regions, NP_REGIONS, np_region{});
    np_call_start = std::chrono::steady_clock::now();
}

static void np_region_starts(int region) {
    np_region_start = np_now();
    if (!np_regions[region].count++) np_regions[region].first_start = np_region_start;
}

static void np_region_ends(int region) { np_regions[region].seconds += np_now() - np_region_start; }
