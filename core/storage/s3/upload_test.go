package s3_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"searchd/core/storage"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

const partSize = 8 << 20

// uploads returns the keys of the bucket's unfinished uploads as one string.
func (r *fixture) uploads() string {
	r.t.Helper()
	page, err := r.Client.ListMultipartUploads(r.t.Context(), r.Name, "", "", "", "", 1000)
	want(r.t, err, nil)
	var keys []string
	for _, u := range page.Uploads {
		keys = append(keys, u.Key)
	}
	slices.Sort(keys)
	return strings.Join(keys, " ")
}

// abandon leaves uploads as a process does that dies.
func (r *fixture) abandon(keys ...string) {
	r.t.Helper()
	for _, key := range keys {
		id, err := r.Client.NewMultipartUpload(r.t.Context(), r.Name, key, minio.PutObjectOptions{})
		want(r.t, err, nil)
		_, err = r.Client.PutObjectPart(r.t.Context(), r.Name, key, id, 1, strings.NewReader("x"), 1, minio.PutObjectPartOptions{})
		want(r.t, err, nil)
	}
}

func ahead(d time.Duration) testbucket.Fault { return at(time.Now().Add(d)) }

// at sets the store's clock.
func at(now time.Time) testbucket.Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		reply := httptest.NewRecorder()
		store.ServeHTTP(reply, r)
		w.Header().Set("ETag", reply.Header().Get("ETag"))
		w.Header().Set("Last-Modified", reply.Header().Get("Last-Modified"))
		w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}
}

func TestLargeObjectGoesInEqualPartsHoweverItIsWritten(t *testing.T) {
	r := newFixture(t)
	for size, parts := range map[int][3]int64{partSize: {}, 2 * partSize: {partSize, partSize}, 2*partSize + 5: {partSize, partSize, 5}} {
		var mu sync.Mutex
		var sizes [3]int64
		r.inject(always, isPart, func(w http.ResponseWriter, request *http.Request, store http.Handler) {
			mu.Lock()
			sizes[request.URL.Query().Get("partNumber")[0]-'1'] = request.ContentLength
			mu.Unlock()
			store.ServeHTTP(w, request)
		})
		key, body := fmt.Sprint(size), randomBytes(size)
		want(t, r.store.Create(t.Context(), key, func(w io.Writer) (err error) {
			for piece := range slices.Chunk(body, 3_000_001) {
				_, err = w.Write(piece)
			}
			return err
		}), nil)
		mu.Lock()
		check.Equal(t, sizes, parts)
		mu.Unlock()
		r.holds(key, body)
	}
}

func TestFailedPartIsSentAgain(t *testing.T) {
	r := newFixture(t)
	sent := r.inject(1, isPart, testbucket.Answer(500, "InternalError"))
	want(t, r.put(r.store, "k", randomBytes(partSize+1)), nil)
	check.Equal(t, sent.Load(), 3)
	r.holds("k", randomBytes(partSize+1))
}

func TestFailedUploadLeavesNoParts(t *testing.T) {
	r := newFixture(t)
	body := make([]byte, partSize+1)
	r.fill("taken")
	want(t, r.put(r.store, "taken", body), storage.ErrExists)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	want(t, r.store.Create(ctx, "cancelled", func(w io.Writer) error {
		_, err := w.Write(body)
		cancel()
		return err
	}), context.Canceled)

	r.inject(always, isPart, testbucket.Answer(403, "AccessDenied"))
	want(t, r.put(r.store, "refused", body), storage.ErrRefused)

	check.Equal(t, r.uploads(), "")
	check.Equal(t, r.keys(r.direct, "", 10), "taken")
	r.holds("taken", []byte("taken"))
}

func TestSweepClearsAnUploadThatThisStoreCouldNotAbort(t *testing.T) {
	r := newFixture(t)
	r.inject(1, isDelete, testbucket.Answer(403, "AccessDenied"))
	failure := errors.New("the writer failed")
	want(t, r.store.Create(t.Context(), "k", func(w io.Writer) error {
		_, _ = w.Write(make([]byte, partSize+1))
		return failure
	}), failure)
	check.Equal(t, r.uploads(), "data/k")
	want(t, r.store.Sweep(t.Context()), nil)
	check.Equal(t, r.uploads(), "")
}

func TestSweepClearsAnothersUploadOnceItHasLongBeenStill(t *testing.T) {
	r := newFixture(t)
	r.abandon("data/dead", "database/foreign")
	r.SetFault(ahead(14 * time.Minute))
	want(t, r.store.Sweep(t.Context()), nil)
	check.Equal(t, r.uploads(), "data/dead database/foreign")
	r.SetFault(ahead(16 * time.Minute))
	want(t, r.store.Sweep(t.Context()), nil)
	check.Equal(t, r.uploads(), "database/foreign")
}

func TestSweepComesBackForAnUploadThatWasTooYoung(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.abandon("data/dead")
	page, err := r.Client.ListMultipartUploads(t.Context(), r.Name, "", "", "", "", 1)
	want(t, err, nil)
	listed, err := r.Client.ListObjectParts(t.Context(), r.Name, "data/dead", page.Uploads[0].UploadID, 0, 1)
	want(t, err, nil)
	almost := listed.ObjectParts[0].LastModified.Add(15*time.Minute - time.Second)
	var swept atomic.Bool
	aborted := make(chan struct{}, 1)
	r.SetFault(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		if !swept.Load() {
			at(almost)(w, request, store)
			return
		}
		at(almost.Add(time.Minute))(w, request, store)
		if isDelete(request) {
			aborted <- struct{}{}
		}
	})
	want(t, r.store.Sweep(t.Context()), nil)
	check.Equal(t, r.uploads(), "data/dead")
	swept.Store(true)
	select {
	case <-aborted:
		check.Equal(t, r.uploads(), "")
	case <-time.After(time.Minute):
		t.Fatal("the upload was left")
	}
}

func TestSweepClearsTheRecordOfAnUploadThatWasCompleted(t *testing.T) {
	r := newFixture(t)
	r.inject(1, isDelete, testbucket.Answer(403, "AccessDenied"))
	body := randomBytes(partSize + 1)
	want(t, r.put(r.store, "k", body), nil)
	check.Equal(t, r.records(), 1)
	check.Equal(t, r.keys(r.direct, "", 1), "k")
	r.SetFault(ahead(16 * time.Minute))
	want(t, r.store.Sweep(t.Context()), nil)
	check.Equal(t, r.records(), 0)
	r.holds("k", body)
}

func TestSweepLeavesARunningUpload(t *testing.T) {
	r := newFixture(t)
	body, stored := randomBytes(partSize+1), make(chan struct{})
	r.inject(1, isPart, func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		store.ServeHTTP(w, request)
		close(stored)
	})
	want(t, r.store.Create(t.Context(), "k", func(w io.Writer) error {
		if _, err := w.Write(body); err != nil {
			return err
		}
		<-stored
		r.SetFault(ahead(time.Hour))
		return errors.Join(r.store.Sweep(t.Context()), r.direct.Sweep(t.Context()))
	}), nil)
	r.holds("k", body)
}
