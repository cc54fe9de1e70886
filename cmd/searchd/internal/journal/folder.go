package journal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

const extension = ".jsonl"

// folder is a journal with a file for each partition.
type folder struct {
	dir string

	mu       sync.Mutex
	verified map[string]verification // by partition
}

// partitionOfFile returns the partition that a file holds. It ignores hidden files, which
// editors and copying tools leave behind.
func partitionOfFile(file string) (string, bool) {
	name, ok := strings.CutSuffix(file, extension)
	return name, ok && !strings.HasPrefix(file, ".") && filepath.Base(file) == file && !strings.Contains(file, "\x00")
}

func (f *folder) List(ctx context.Context, after string, limit int) ([]string, error) {
	dir, err := os.Open(f.dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	first := namePage{after: after, limit: limit}
	for ctx.Err() == nil {
		entries, err := dir.ReadDir(1024)
		if errors.Is(err, io.EOF) {
			return first.sorted(), nil
		} else if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if name, ok := partitionOfFile(entry.Name()); ok && (entry.Type().IsRegular() || f.checkRegular(entry.Name()) == nil) {
				first.add(name)
			}
		}
	}
	return nil, ctx.Err()
}

// checkRegular returns ErrAbsent unless the file is a regular one, or a link to one. Opening
// anything else, such as a pipe, could block.
func (f *folder) checkRegular(file string) error {
	info, err := os.Stat(filepath.Join(f.dir, file))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG) || err == nil && !info.Mode().IsRegular() {
		return ErrAbsent
	}
	return err
}

func (f *folder) Head(ctx context.Context, partition string, from Cursor) (Head, error) {
	head := Head{Position: from.Position}
	err := f.scan(ctx, partition, from, func(s *scanner) error {
		for {
			if _, ok, err := s.next(ctx, 0); !ok {
				return err
			}
			head.Position++
			head.Unread++
		}
	})
	return head, err
}

func (f *folder) Read(ctx context.Context, partition string, from Cursor, budget int) (Page, error) {
	var page Page
	err := f.scan(ctx, partition, from, func(s *scanner) error {
		for position := from.Position + 1; ; position++ {
			data, ok, err := s.next(ctx, budget)
			if !ok {
				return err
			}
			record := Record{Data: data, Cursor: Cursor{Position: position, State: encodeState(s.state())}}
			budget -= record.Size()
			if data == nil || budget < 0 {
				page.More = true
				return nil
			}
			page.Records = append(page.Records, record)
		}
	})
	if err != nil {
		return Page{}, err
	}
	return page, nil
}

// scan hands read the lines after a cursor. It checks the file before and after,
// so that a rewrite in between cannot join two contents.
func (f *folder) scan(ctx context.Context, partition string, from Cursor, read func(*scanner) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if _, ok := partitionOfFile(partition + extension); !ok {
		return ErrAbsent
	}
	if err := f.checkRegular(partition + extension); err != nil {
		// A folder that is mistyped or not mounted says nothing about its partitions.
		if _, dirErr := os.Stat(f.dir); dirErr != nil {
			return dirErr
		}
		return err
	}
	file, err := os.Open(filepath.Join(f.dir, partition+extension))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var at fileState
	if err := decodeState(from, &at); err != nil {
		return err
	}
	now := stampOf(info)
	tail, err := at.checkEnds(file)
	if err != nil {
		return err
	}
	if err := f.checkWhole(file, partition, at, now); err != nil {
		return err
	}
	s := newScanner(file, at, now, tail)
	if err := read(s); err != nil {
		return err
	}
	if end := s.state(); end.Offset > at.Offset {
		if _, err := end.checkEnds(file); err != nil {
			return fmt.Errorf("%s changed while it was read", file.Name())
		}
	}
	return nil
}

func (f *folder) Watch(ctx context.Context, ready func(), changed func(string)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watching %s: %w", f.dir, err)
	}
	defer func() { _ = watcher.Close() }()
	dir, err := filepath.Abs(f.dir)
	if err != nil {
		return err
	}
	watched, err := os.Stat(dir)
	if err == nil {
		err = watcher.Add(dir)
	}
	if err != nil {
		return fmt.Errorf("watching %s: %w", f.dir, err)
	}
	ready()
	// No event tells of a mount, a link that is redirected or a parent that is moved.
	recheck := time.Tick(2 * time.Second)
	replaced := fmt.Errorf("the folder %s was moved or removed", f.dir)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-watcher.Errors:
			return fmt.Errorf("watching %s: %w", f.dir, err)
		case <-recheck:
			if now, err := os.Stat(dir); err != nil || !os.SameFile(watched, now) {
				return replaced
			}
		case event := <-watcher.Events:
			if event.Name == dir {
				if event.Has(fsnotify.Remove | fsnotify.Rename) {
					return replaced
				}
			} else if name, ok := partitionOfFile(filepath.Base(event.Name)); ok {
				changed(name)
			}
		}
	}
}

func (f *folder) Close() error { return nil }
