partingest_test(init)
