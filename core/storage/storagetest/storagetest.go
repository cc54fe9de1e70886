// Package storagetest checks that a storage.Store keeps the contract on which
// an engine's guarantees rest.
package storagetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"searchd/core/storage"
)

// Run runs the suite. Each call of open must return an empty store.
func Run(t *testing.T, open func(*testing.T) storage.Store) {
	for _, c := range []struct {
		name string
		run  func(subject)
	}{
		{"GetReadsRanges", subject.getReadsRanges},
		{"CreateNeverOverwrites", subject.createNeverOverwrites},
		{"RacingCreatesHaveOneWinner", subject.racingCreatesHaveOneWinner},
		{"FailedCreateLeavesNothing", subject.failedCreateLeavesNothing},
		{"RunningCreateIsUnseenAndSurvivesSweep", subject.runningCreateIsUnseen},
		{"LargeObjectStreams", subject.largeObjectStreams},
		{"ListIsSortedAndBounded", subject.listIsSortedAndBounded},
		{"DeleteIsRepeatableAndFreesTheKey", subject.deleteIsRepeatable},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(subject{t, open(t)}) })
	}
}

type subject struct {
	*testing.T
	store storage.Store
}

func (s subject) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s subject) create(key, body string) error {
	return s.store.Create(s.Context(), key, func(w io.Writer) error {
		_, err := io.WriteString(w, body)
		return err
	})
}

func (s subject) wantRange(key string, offset, length int64, want string) {
	s.Helper()
	body, err := s.store.Get(s.Context(), key, offset, length)
	s.must(err)
	defer body.Close()
	got, err := io.ReadAll(body)
	s.must(err)
	if string(got) != want {
		s.Fatalf("Get(%q, %d, %d) gave %d bytes, %.40q; want %d, %.40q", key, offset, length, len(got), got, len(want), want)
	}
}

func (s subject) wantAbsent(key string) {
	s.Helper()
	if _, err := s.store.Get(s.Context(), key, 0, storage.ToEnd); !errors.Is(err, storage.ErrNotFound) {
		s.Errorf("Get(%q) gave %v, want ErrNotFound", key, err)
	}
	if found, err := s.store.List(s.Context(), key, "", 10); err != nil || len(found) > 0 {
		s.Errorf("List(%q) gave %v, %v; want nothing", key, found, err)
	}
}

func (s subject) getReadsRanges() {
	s.wantAbsent("a/digits")
	s.must(s.create("a/digits", "0123456789"))
	s.must(s.create("a/empty", ""))
	s.wantRange("a/digits", 0, storage.ToEnd, "0123456789")
	s.wantRange("a/digits", 7, storage.ToEnd, "789")
	s.wantRange("a/digits", 2, 3, "234")
	s.wantRange("a/digits", 8, 100, "89")
	s.wantRange("a/digits", 4, 0, "")
	s.wantRange("a/digits", 10, 1, "")
	s.wantRange("a/empty", 0, storage.ToEnd, "")
}

func (s subject) createNeverOverwrites() {
	s.must(s.create("key", "first"))
	for _, body := range []string{"first", "second"} {
		if err := s.create("key", body); !errors.Is(err, storage.ErrExists) {
			s.Fatalf("creating a key again gave %v, want ErrExists", err)
		}
	}
	s.wantRange("key", 0, storage.ToEnd, "first")
}

func (s subject) racingCreatesHaveOneWinner() {
	for round := range 5 {
		key := fmt.Sprint("race/", round)
		errs := make([]error, 8)
		var racers sync.WaitGroup
		for i := range errs {
			racers.Go(func() { errs[i] = s.create(key, fmt.Sprint(i)) })
		}
		racers.Wait()
		winner := slices.Index(errs, nil)
		for i, err := range errs {
			if winner < 0 || i != winner && !errors.Is(err, storage.ErrExists) {
				s.Fatalf("racers got %v, want one nil and ErrExists for the rest", errs)
			}
		}
		s.wantRange(key, 0, storage.ToEnd, fmt.Sprint(winner))
	}
}

func (s subject) failedCreateLeavesNothing() {
	broken := errors.New("broken")
	err := s.store.Create(s.Context(), "key", func(w io.Writer) error {
		_, err := io.WriteString(w, "half")
		return errors.Join(err, broken)
	})
	if !errors.Is(err, broken) {
		s.Fatalf("Create gave %v, want the writer's error", err)
	}
	s.wantAbsent("key")
	s.must(s.create("key", "whole"))
}

func (s subject) runningCreateIsUnseen() {
	s.must(s.store.Create(s.Context(), "key", func(w io.Writer) error {
		_, first := io.WriteString(w, "one ")
		if syncer, ok := w.(storage.Syncer); ok {
			first = errors.Join(first, syncer.Sync())
		}
		s.wantAbsent("key")
		swept := s.store.Sweep(s.Context())
		_, second := io.WriteString(w, "two")
		return errors.Join(first, swept, second)
	}))
	s.must(s.store.Sweep(s.Context()))
	s.wantRange("key", 0, storage.ToEnd, "one two")
}

func (s subject) largeObjectStreams() {
	data := make([]byte, 17<<20+3) // Enough for a store that uploads in parts to need several.
	_, err := rand.NewChaCha8([32]byte{}).Read(data)
	s.must(err)
	s.must(s.store.Create(s.Context(), "large", func(w io.Writer) error {
		for piece := range slices.Chunk(data, 1<<20-1) {
			if _, err := io.Copy(w, bytes.NewReader(piece)); err != nil {
				return err
			}
		}
		return nil
	}))
	s.wantRange("large", 0, storage.ToEnd, string(data))
	s.wantRange("large", 16<<20-5, 10, string(data[16<<20-5:][:10]))
}

func (s subject) listIsSortedAndBounded() {
	// The folders of "r/" are named as those of roots are.
	keys := []string{"r/a!/2", "r/a-b!/1", "r/a!/1", "r/a!/10", "r/a.b!/1", "r/a0", "r/b/c/d", "q", "r1", "s/1"}
	if _, local := s.store.(storage.Local); local {
		// "!" and "-" sort before the slash, so here a walk of folders by name is wrong.
		keys = append(keys, "r/a/2", "r/a/10", "r-1")
	}
	for _, key := range keys {
		s.must(s.create(key, key))
	}
	slices.Sort(keys)
	for _, prefix := range []string{"", "r", "r/", "r/a", "r/a/", "r/a!/", "r/a!/1", "r/b/c/d", "none/"} {
		for _, after := range []string{"", "r/a", "r/a!", "r/a!/", "r/a!/1", "r/a!/~", "r/a!0", "r/a-a!", "r/a/", "r/a/10", "r/b/c", "z"} {
			for _, limit := range []int{1, 3, 1000} {
				var want []storage.Object
				for _, key := range keys {
					if strings.HasPrefix(key, prefix) && key > after && len(want) < limit {
						want = append(want, storage.Object{Key: key, Size: int64(len(key))})
					}
				}
				got, err := s.store.List(s.Context(), prefix, after, limit)
				s.must(err)
				if !slices.Equal(got, want) {
					s.Errorf("List(%q, %q, %d) = %v, want %v", prefix, after, limit, got, want)
				}
			}
		}
	}
}

func (s subject) deleteIsRepeatable() {
	for _, key := range []string{"a/1", "a/2", "b/1"} {
		s.must(s.create(key, "old"))
	}
	s.must(s.store.Delete(s.Context()))
	for range 2 {
		s.must(s.store.Delete(s.Context(), "a/1", "never/made", "b/1"))
	}
	s.wantAbsent("a/1")
	s.wantAbsent("b/1")
	s.wantRange("a/2", 0, storage.ToEnd, "old")
	s.must(s.create("b/1", "new"))
	s.wantRange("b/1", 0, storage.ToEnd, "new")
}
