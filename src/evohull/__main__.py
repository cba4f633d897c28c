from evohull.cli import main

main()
