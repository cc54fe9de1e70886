package s3_test

import (
	"log/slog"
	"net/http"
	"testing"

	"github.com/minio/minio-go/v7"

	"searchd/core/internal/probe"
	"searchd/core/storage"
	"searchd/internal/testkit/testbucket"
)

func (r *rig) gate() *probe.Gate {
	gate := probe.New(probe.Config{Store: r.store, Logger: slog.New(slog.DiscardHandler)})
	gate.Start()
	r.t.Cleanup(gate.Close)
	return gate
}

func TestSeaweedFSPassesTheProbe(t *testing.T) {
	r := newRig(t)
	gate := r.gate()
	want(t, r.put(gate, "k", []byte("k")), nil)
	gate.Close()
	equal(t, r.keys(r.direct, "", 10), "k")
}

func TestProbeRefusesAStoreThatIgnoresTheCondition(t *testing.T) {
	r := newRig(t)
	r.fill("old")
	r.SetFault(r.Without("If-None-Match"))
	gate := r.gate()
	err := r.put(gate, "old", []byte("new"))
	want(t, err, storage.ErrRefused)
	says(t, err, "ignores the create-only condition")
	got, err := r.read(gate, "old", 0, storage.ToEnd)
	want(t, err, nil)
	equal(t, string(got), "old")
}

func TestKeepsVersionsOnceVersioningWasEverOn(t *testing.T) {
	r := newRig(t)
	keeps := func() bool {
		keeps, err := r.store.KeepsVersions(t.Context())
		want(t, err, nil)
		return keeps
	}
	equal(t, keeps(), false)
	for _, status := range []string{minio.Enabled, minio.Suspended} {
		want(t, r.Client.SetBucketVersioning(t.Context(), r.Name, minio.BucketVersioningConfiguration{Status: status}), nil)
		equal(t, keeps(), true)
	}
	r.SetFault(testbucket.Answer(http.StatusNotImplemented, "NotImplemented"))
	equal(t, keeps(), false)
}
