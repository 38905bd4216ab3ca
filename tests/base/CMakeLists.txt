partingest_test(base)
