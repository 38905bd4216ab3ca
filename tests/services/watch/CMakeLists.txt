partingest_test(watch)
