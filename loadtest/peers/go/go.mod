module gort/peer

go 1.19
