from pybench.cli import main

main()
