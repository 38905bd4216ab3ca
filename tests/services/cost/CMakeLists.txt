partingest_test(cost)
