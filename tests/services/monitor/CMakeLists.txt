partingest_test(monitor)
