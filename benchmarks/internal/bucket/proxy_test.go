package bucket

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

func TestRoundsFollowTheLongestChain(t *testing.T) {
	request := func(start, end int64) Request { return Request{Start: time.Unix(start, 0), End: time.Unix(end, 0)} }
	for name, c := range map[string]struct {
		requests []Request
		want     int
	}{
		"none":              {nil, 0},
		"overlapping":       {[]Request{request(1, 3), request(2, 5), request(3, 6)}, 1},
		"beside a long one": {[]Request{request(1, 9), request(2, 3), request(4, 5), request(6, 7)}, 3},
		"never answered":    {[]Request{{Start: time.Unix(1, 0)}, request(2, 3)}, 1},
	} {
		if got := Rounds(c.requests); got != c.want {
			t.Errorf("%s: %d rounds, want %d", name, got, c.want)
		}
	}
}

func TestProxyDelaysAndLogsEachRequestOfAConnection(t *testing.T) {
	const connections, each, size, delay = 200, 2, 100_000, 20 * time.Millisecond
	answer := make([]byte, size)
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(answer) }))
	defer store.Close()
	proxy, err := (&Bucket{address: store.Listener.Addr().String()}).Proxy(delay)
	if err != nil {
		t.Fatal(err)
	}
	defer proxy.Close()
	var clients errgroup.Group
	for range connections {
		clients.Go(func() error {
			client := http.Client{Transport: &http.Transport{}}
			defer client.CloseIdleConnections()
			for range each {
				response, err := client.Get("http://" + proxy.listener.Addr().String() + "/key?part=1")
				if err != nil {
					return err
				}
				_, err = io.Copy(io.Discard, response.Body)
				response.Body.Close()
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := clients.Wait(); err != nil {
		t.Fatal(err)
	}
	requests := proxy.Requests(time.Now())
	if len(requests) != connections*each {
		t.Fatalf("%d requests were logged, want %d", len(requests), connections*each)
	}
	for _, r := range requests {
		switch {
		case r.Path != "/key":
			t.Fatalf("the path is %q", r.Path)
		case r.Bytes < size:
			t.Fatalf("an answer has only %d bytes", r.Bytes)
		case r.End.Sub(r.Start) < delay:
			t.Fatalf("a request took only %v", r.End.Sub(r.Start))
		}
	}
}
