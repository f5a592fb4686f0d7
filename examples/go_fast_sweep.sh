#!/bin/sh
# The classic experiment: go_fast over ten sizes. The right-hand panel of go_fast-scaling-N.png gives
# each framework's total time, with and without compilation. JAX compiles for every shape; the others once.
exec pybench run --kernel go_fast --sweep N=700,1178,1656,2133,2611,3089,3567,4044,4522,5000 "$@"
