module example.com/min-driver

go 1.19
