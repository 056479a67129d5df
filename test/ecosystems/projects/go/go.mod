module example/sums

go 1.19
