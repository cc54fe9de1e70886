package testnet

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
)

// Each process has a block of its own, below the range that the system hands to
// outgoing connections, one of which could take a port before a server binds it.
const (
	firstPort = 10_000
	blocks    = 200
	blockSize = 100
)

var tried atomic.Int64

// Ports returns free loopback ports, for servers that cannot choose their own or must
// keep one across a restart.
func Ports(n int) (ports []int, err error) {
	for len(ports) < n {
		i := int(tried.Add(1))
		if i > blocks*blockSize {
			return nil, errors.New("too few loopback ports are free")
		}
		port := firstPort + (os.Getpid()%blocks*blockSize+i)%(blocks*blockSize)
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			listener.Close()
			ports = append(ports, port)
		}
	}
	return ports, nil
}
