partingest_test(
  simulation $<TARGET_NAME_IF_EXISTS:partingest::sqlite> $<TARGET_NAME_IF_EXISTS:partingest::delta>
  $<TARGET_NAME_IF_EXISTS:partingest::iceberg> $<TARGET_NAME_IF_EXISTS:partingest::postgres>
  $<TARGET_NAME_IF_EXISTS:postgres_test_support>)
