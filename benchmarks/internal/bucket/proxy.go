package bucket

import (
	"bytes"
	"net"
	"slices"
	"sync"
	"time"
)

// A Request is one exchange that passed a Proxy.
type Request struct {
	Path string
	// End is when the last of the answer was passed on, or zero if none was.
	Start, End time.Time
	// Bytes is the size of the answer, with its headers.
	Bytes int64
}

// A Proxy passes each connection on to the bucket over one of its own, however many there are.
// It parses no HTTP, so that it takes little from the server that shares its cores: a client
// does not pipeline, so whatever it sends after some of an answer begins the next request.
type Proxy struct {
	listener net.Listener
	target   string
	delay    time.Duration

	// mu guards the log, and the requests in it.
	mu  sync.Mutex
	log []*Request
}

// Proxy starts a proxy that holds each request back for delay.
func (b *Bucket) Proxy(delay time.Duration) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, target: b.address, delay: delay}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p, nil
}

// Close stops listening. Each open connection ends with its client.
func (p *Proxy) Close() error { return p.listener.Close() }

// Env returns the variables with which searchd uses the store under a prefix, through the proxy.
func (p *Proxy) Env(prefix string) []string {
	return []string{
		"SEARCH_STORAGE=s3://" + name + "/" + prefix,
		"SEARCH_STORAGE_AWS_ENDPOINT=http://" + p.listener.Addr().String(),
		"SEARCH_STORAGE_AWS_REGION=us-east-1",
		"SEARCH_STORAGE_AWS_ACCESS_KEY_ID=" + accessKey,
		"SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY=" + secretKey,
		"SEARCH_STORAGE_ALLOW_HTTP=true",
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	store, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	var current *Request
	go relay(store, client, 4<<10, func(data []byte) {
		p.mu.Lock()
		begins := current == nil || current.Bytes > 0
		if begins {
			_, target, _ := bytes.Cut(data, []byte(" "))
			current = &Request{Path: string(target[:max(0, bytes.IndexAny(target, "? "))]), Start: time.Now()}
			p.log = append(p.log, current)
		}
		p.mu.Unlock()
		if begins {
			time.Sleep(p.delay)
		}
	})
	relay(client, store, 64<<10, func(data []byte) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if current != nil {
			current.End = time.Now()
			current.Bytes += int64(len(data))
		}
	})
}

// relay copies until either end fails. It shows data to see before it passes it on, so that an
// answer is logged before any request that depends on it.
func relay(to, from net.Conn, bufferSize int, see func(data []byte)) {
	defer to.Close()
	buffer := make([]byte, bufferSize)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		see(buffer[:n])
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// Requests returns those that started before a time, in the order of their starts.
func (p *Proxy) Requests(before time.Time) (requests []Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.log {
		if r.Start.Before(before) {
			requests = append(requests, *r)
		}
	}
	return requests
}

// Rounds returns the length of the longest chain of requests in which each starts after the one
// before it ended. They must be in the order of their starts.
func Rounds(requests []Request) int {
	if len(requests) == 0 {
		return 0
	}
	chains := make([]int, len(requests))
	for i, r := range requests {
		chains[i] = 1
		for j, earlier := range requests[:i] {
			if !earlier.End.IsZero() && earlier.End.Before(r.Start) {
				chains[i] = max(chains[i], chains[j]+1)
			}
		}
	}
	return slices.Max(chains)
}
