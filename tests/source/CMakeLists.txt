partingest_test(source)
