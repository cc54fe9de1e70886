package s3_test

import (
	"log/slog"
	"net/http"
	"testing"

	"github.com/minio/minio-go/v7"

	"searchd/core/internal/selftest"
	"searchd/core/storage"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

func (r *fixture) selfTested() *selftest.Store {
	store := selftest.New(selftest.Config{Store: r.store, Logger: slog.New(slog.DiscardHandler)})
	store.Start()
	r.t.Cleanup(store.Close)
	return store
}

func TestSeaweedFSPassesTheSelfTest(t *testing.T) {
	r := newFixture(t)
	store := r.selfTested()
	want(t, r.put(store, "k", []byte("k")), nil)
	store.Close()
	check.Equal(t, r.keys(r.direct, "", 10), "k")
}

func TestSelfTestRefusesAStoreThatIgnoresTheCondition(t *testing.T) {
	r := newFixture(t)
	r.fill("old")
	r.SetFault(r.Without("If-None-Match"))
	store := r.selfTested()
	err := r.put(store, "old", []byte("new"))
	want(t, err, storage.ErrRefused)
	wantMessage(t, err, "ignores the create-only condition")
	got, err := r.read(store, "old", 0, storage.ToEnd)
	want(t, err, nil)
	check.Equal(t, string(got), "old")
}

func TestKeepsVersionsOnceVersioningWasEverOn(t *testing.T) {
	r := newFixture(t)
	keeps := func() bool {
		keeps, err := r.store.KeepsVersions(t.Context())
		want(t, err, nil)
		return keeps
	}
	check.Equal(t, keeps(), false)
	for _, status := range []string{minio.Enabled, minio.Suspended} {
		want(t, r.Client.SetBucketVersioning(t.Context(), r.Name, minio.BucketVersioningConfiguration{Status: status}), nil)
		check.Equal(t, keeps(), true)
	}
	r.SetFault(testbucket.Answer(http.StatusNotImplemented, "NotImplemented"))
	check.Equal(t, keeps(), false)
}
