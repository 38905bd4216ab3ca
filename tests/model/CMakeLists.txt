partingest_test(model)
