partingest_test(state)
