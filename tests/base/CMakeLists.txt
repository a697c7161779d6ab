ungrain_test(base_test SOURCES layers_test.cpp printable_test.cpp)
