module gort/client

go 1.19
