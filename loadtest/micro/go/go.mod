module micro-go

go 1.19
