"""The @kernel decorator and the bundled kernels: one folder per family, one file per kernel."""
