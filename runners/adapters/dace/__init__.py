"""DaCe: a kernel becomes an SDFG, which DaCe optimises and turns into C++."""
