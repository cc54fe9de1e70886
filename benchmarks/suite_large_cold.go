package main

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/bucket"
)

func init() {
	bench.Register(bench.Suite{Name: "large-cold", Order: 102, FullOnly: true, Run: onLarge(runCold)})
}

const (
	bucketDelay = 50 * time.Millisecond
	// Rounds are counted under a longer delay. On two cores, sending hundreds of requests takes
	// longer than bucketDelay, and the last of a round would seem to depend on the first.
	countingDelay = 500 * time.Millisecond
)

// A remoteStore is a store's copy in the bucket, with what the directory answers to some searches.
type remoteStore struct {
	store
	bucket   *bucket.Bucket
	searches [][]byte
	answers  [][]hit
	// repeated is the median time in the directory of the first search, sent over and over.
	repeated float64
}

// coldFigures has one value for each cold search.
type coldFigures struct{ milliseconds, rounds, requests, percent []float64 }

func runCold(r *largeRun) (err error) {
	data, err := r.data(wideShape)
	if err != nil {
		return err
	}
	stores, err := r.stores(data, true)
	if err != nil {
		return err
	}
	weed, err := bucket.Start(r.scratch)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, weed.Stop()) }()
	var (
		remotes       [2]*remoteStore
		seen, counted [2]coldFigures
	)
	for i, count := range [2]int{vectorRounds(r.Env), 1} {
		if remotes[i], err = r.upload(stores[i], weed, data.Searches(30, "hybrid")); err != nil {
			return err
		}
		for query := range count {
			if err := errors.Join(r.coldSearch(remotes[i], query, bucketDelay, &seen[i]), r.coldSearch(remotes[i], query, countingDelay, &counted[i])); err != nil {
				return err
			}
		}
	}
	ours, theirs, median := seen[0], seen[1], bench.Median
	r.limit("first search of a bucket", median(ours.milliseconds), median(theirs.milliseconds), 1000, "ms",
		fmt.Sprintf("%s, %v added to each request", describe(data), bucketDelay))
	r.limit("dependent requests of a first search", median(counted[0].rounds), median(counted[1].rounds), 4, "rounds",
		fmt.Sprintf("%.0f requests for data, and release 1 %.0f", median(ours.requests), median(theirs.requests)))
	r.limit("share of the scope that a first search fetches", median(ours.percent), median(theirs.percent), 3, "%",
		fmt.Sprintf("the scope has %.0f MB", stores[0].megabytes()))
	return r.cappedCache(remotes[0])
}

func (r *largeRun) upload(from store, to *bucket.Bucket, searches [][]byte) (*remoteStore, error) {
	for key, size := range from.objects {
		if err := to.Upload(from.side.name+"/"+key, from.path(key), size); err != nil {
			return nil, err
		}
	}
	remote := &remoteStore{store: from, bucket: to, searches: searches}
	return remote, r.serveCopy(from, "", func(s *server) (err error) {
		if remote.answers, _, err = s.searchEach(searches); err != nil {
			return err
		}
		remote.repeated, err = s.repeatSearch(searches[0])
		return err
	})
}

// serveRemote is serve on the bucket, with an empty cache and a proxy of its own, which it returns for its log.
func (r *largeRun) serveRemote(remote *remoteStore, delay time.Duration, settings string, use func(*server) error) (*bucket.Proxy, error) {
	home, err := os.MkdirTemp(r.scratch, "home-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	proxy, err := remote.bucket.Proxy(delay)
	if err != nil {
		return nil, err
	}
	defer proxy.Close()
	// A side that downloads the whole scope must be timed, and not cut off.
	settings += fmt.Sprintf("[server]\nsearch_timeout = %q\n", patience)
	return proxy, r.serve(remote.side, home, settings, settled(use), proxy.Env(remote.side.name)...)
}

// ask returns the time of one of the searches. It fails unless the answer is the directory's.
func (remote *remoteStore) ask(s *server, query int) (milliseconds float64, err error) {
	hits, times, err := s.searchEach(remote.searches[query : query+1])
	if err != nil {
		return 0, err
	}
	if len(hits[0]) == 0 || !reflect.DeepEqual(hits[0], remote.answers[query]) {
		return 0, fmt.Errorf("query %d: the bucket answers %v, and the directory %v", query, hits[0], remote.answers[query])
	}
	return times[0], nil
}

func (r *largeRun) coldSearch(remote *remoteStore, query int, delay time.Duration, seen *coldFigures) error {
	var (
		milliseconds, megabytes float64
		answered                time.Time
	)
	proxy, err := r.serveRemote(remote, delay, "", func(s *server) (err error) {
		milliseconds, err = remote.ask(s, query)
		answered = time.Now()
		return err
	})
	if err != nil {
		return err
	}
	// The log begins with the server, so that fetching ahead of the search hides nothing.
	requests := proxy.Requests(answered)
	for _, request := range requests {
		megabytes += float64(request.Bytes) / 1e6
	}
	requests = slices.DeleteFunc(requests, func(request bucket.Request) bool { return !strings.Contains(request.Path, "/data/") })
	rounds := bucket.Rounds(requests)
	r.Logf("%s, query %d, %v added: %.0f ms, %d rounds, %d requests for data, %.2f MB", remote.side.name, query, delay, milliseconds, rounds, len(requests), megabytes)
	seen.milliseconds = append(seen.milliseconds, milliseconds)
	seen.rounds = append(seen.rounds, float64(rounds))
	seen.requests = append(seen.requests, float64(len(requests)))
	seen.percent = append(seen.percent, 100*megabytes/remote.megabytes())
	return nil
}
