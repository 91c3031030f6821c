from identitylm.cli import main

main()
