// Package journaltest gives tests each kind of journal, with a way to write it.
package journaltest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"searchd/cmd/searchd/internal/journal"
	"searchd/cmd/searchd/internal/journal/fakejournal"
	"searchd/internal/testkit/testnats"
)

// Writable is a journal and its producer.
type Writable interface {
	journal.Journal
	// Append returns the position of the last event.
	Append(partition string, events ...string) uint64
	// Rewrite replaces a partition's events.
	Rewrite(partition string, events ...string)
	// Delete makes a partition absent.
	Delete(partition string)
}

// Each runs a subtest for each kind. Within it, fresh gives an empty journal,
// which replaces the one before.
func Each(t *testing.T, test func(t *testing.T, fresh func(*testing.T) Writable)) {
	t.Run("fake", func(t *testing.T) { test(t, func(*testing.T) Writable { return fakejournal.New() }) })
	t.Run("folder", func(t *testing.T) { test(t, func(t *testing.T) Writable { return NewFolder(t) }) })
	t.Run("jetstream", func(t *testing.T) {
		server := testnats.Start(t)
		test(t, func(t *testing.T) Writable { return NewStream(t, "nats://"+server.Address) })
	})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, location string) journal.Journal {
	j, err := journal.Open(location, nil)
	check(t, err)
	t.Cleanup(func() { check(t, j.Close()) })
	return j
}

// Folder is a journal in a temporary folder.
type Folder struct {
	journal.Journal
	Dir string

	t      testing.TB
	counts map[string]uint64
}

// NewFolder returns an empty folder.
func NewFolder(t testing.TB) *Folder {
	dir := t.TempDir()
	return &Folder{Journal: open(t, dir), Dir: dir, t: t, counts: map[string]uint64{}}
}

// Path returns a partition's file.
func (f *Folder) Path(partition string) string { return filepath.Join(f.Dir, partition+".jsonl") }

// Write appends raw bytes.
func (f *Folder) Write(partition, data string) {
	file, err := os.OpenFile(f.Path(partition), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	check(f.t, err)
	_, err = file.WriteString(data)
	check(f.t, errors.Join(err, file.Close()))
}

// Append implements Writable. It writes in two halves, so that a reader may meet
// an unfinished line.
func (f *Folder) Append(partition string, events ...string) uint64 {
	data := strings.Join(events, "\n") + "\n"
	f.Write(partition, data[:len(data)/2])
	f.Write(partition, data[len(data)/2:])
	f.counts[partition] += uint64(len(events))
	return f.counts[partition]
}

// Rewrite implements Writable.
func (f *Folder) Rewrite(partition string, events ...string) {
	check(f.t, os.WriteFile(f.Path(partition), []byte(strings.Join(events, "\n")+"\n"), 0o600))
	f.counts[partition] = uint64(len(events))
}

// Delete implements Writable.
func (f *Folder) Delete(partition string) {
	if err := os.Remove(f.Path(partition)); !errors.Is(err, fs.ErrNotExist) {
		check(f.t, err)
	}
	delete(f.counts, partition)
}

// Stream is the stream CHAT, whose subjects are "chat." and a partition.
type Stream struct {
	journal.Journal
	JS     jetstream.JetStream
	Stream jetstream.Stream

	t       testing.TB
	history map[string][]string
}

// NewStream makes the stream anew on the server at a URL.
func NewStream(t testing.TB, server string) *Stream {
	conn, err := nats.Connect(server)
	check(t, err)
	t.Cleanup(conn.Close)
	s := &Stream{t: t, history: map[string][]string{}}
	s.JS, err = jetstream.New(conn)
	check(t, err)
	s.recreate()
	s.Journal = open(t, fmt.Sprintf("%s/CHAT?subject_prefix=chat.", server))
	return s
}

// recreate repeats until the stream is empty: a server that is still clearing up
// after one deletion can keep the files through the next.
func (s *Stream) recreate() {
	for empty := false; !empty; empty = s.Stream.CachedInfo().State.LastSeq == 0 {
		err := s.JS.DeleteStream(context.Background(), "CHAT")
		if !errors.Is(err, jetstream.ErrStreamNotFound) {
			check(s.t, err)
		}
		s.Stream, err = s.create()
		check(s.t, err)
	}
}

// create tries again if the server could not make the stream's files, which that clearing up can also cause.
func (s *Stream) create() (jetstream.Stream, error) {
	const attempts, createFailed = 5, 10049
	for attempt := 1; ; attempt++ {
		stream, err := s.JS.CreateStream(context.Background(), jetstream.StreamConfig{Name: "CHAT", Subjects: []string{"chat.>"}})
		refusal, ok := errors.AsType[*jetstream.APIError](err)
		if !ok || refusal.ErrorCode != createFailed || attempt == attempts {
			return stream, err
		}
	}
}

// Append implements Writable.
func (s *Stream) Append(partition string, events ...string) (position uint64) {
	for _, event := range events {
		ack, err := s.JS.Publish(context.Background(), "chat."+partition, []byte(event))
		check(s.t, err)
		position = ack.Sequence
	}
	s.history[partition] = append(s.history[partition], events...)
	return position
}

// Rewrite implements Writable by making the stream anew, which rewrites the
// other partitions too.
func (s *Stream) Rewrite(partition string, events ...string) {
	history := s.history
	history[partition], s.history = events, map[string][]string{}
	s.recreate()
	for name, events := range history {
		s.Append(name, events...)
	}
}

// Delete implements Writable.
func (s *Stream) Delete(partition string) {
	check(s.t, s.Stream.Purge(context.Background(), jetstream.WithPurgeSubject("chat."+partition)))
	delete(s.history, partition)
}

// Expire removes a partition's events up to a position.
func (s *Stream) Expire(partition string, through uint64) {
	check(s.t, s.Stream.Purge(context.Background(), jetstream.WithPurgeSubject("chat."+partition), jetstream.WithPurgeSequence(through+1)))
}
