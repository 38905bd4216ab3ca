partingest_test(engine)
