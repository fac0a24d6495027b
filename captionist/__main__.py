from captionist import main

main()
