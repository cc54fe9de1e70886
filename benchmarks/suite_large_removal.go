package main

import (
	"fmt"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/synthetic"
)

func init() {
	bench.Register(bench.Suite{Name: "large-removal", Order: 100, FullOnly: true, Run: onLarge(runRemoval)})
}

// The deadline is short only so that the run is.
const removalErasure = 20 * time.Second

func runRemoval(r *largeRun) error {
	if err := r.removal(wideShape, removeAndFind); err != nil {
		return err
	}
	return r.removal(narrowShape(5_000_000), removePlanted)
}

func (r *largeRun) removal(shape synthetic.Shape, remove func(*server, *synthetic.Set) (float64, error)) error {
	data, err := r.data(shape)
	if err != nil {
		return err
	}
	stores, err := r.stores(data, true)
	if err != nil {
		return err
	}
	var mebibytes [2]float64
	for i, from := range stores {
		err := r.serveCopy(from, r.eraseWithin(removalErasure), func(s *server) error {
			written, err := remove(s, data)
			mebibytes[i] = written / (1 << 20)
			return err
		})
		if err != nil {
			return err
		}
		r.Logf("%s wrote %.2f MiB for one delete", from.side.name, mebibytes[i])
	}
	r.limit("bytes written for one delete from "+describe(data), mebibytes[0], mebibytes[1], 64, "MiB",
		fmt.Sprintf("the compacted scope has %.0f MB", stores[0].megabytes()))
	return nil
}

// removePlanted deletes one source, and returns the bytes written until it is erased.
func removePlanted(s *server, data *synthetic.Set) (float64, error) {
	return s.writtenDuring(func() error {
		_, err := s.awaitErasure(removalErasure, func() error {
			_, err := s.post("delete", synthetic.Delete(data.Planted()), `"deleted":true`)
			return err
		})
		return err
	})
}

// removeAndFind is removePlanted, and fails unless the source's rare word leaves storage with it.
func removeAndFind(s *server, data *synthetic.Set) (float64, error) {
	if err := s.wantPlanted(true); err != nil {
		return 0, fmt.Errorf("before the delete: %w", err)
	}
	written, err := removePlanted(s, data)
	if err != nil {
		return 0, err
	}
	if err := s.wantPlanted(false); err != nil {
		return 0, fmt.Errorf("after %.0f bytes were written to erase it: %w", written, err)
	}
	return written, nil
}

func (s *server) wantPlanted(stored bool) error {
	var report struct {
		Damage []any `json:"damage"`
		Found  []any `json:"found"`
	}
	if _, err := s.exchange("check", fmt.Appendf(nil, `{"find":%q}`, synthetic.PlantedWord), decodeInto(&report)); err != nil {
		return err
	}
	if len(report.Damage) > 0 {
		return fmt.Errorf("check reports damage: %v", report.Damage)
	}
	if found := len(report.Found) > 0; found != stored {
		return fmt.Errorf("check finds %q in %d objects: %v", synthetic.PlantedWord, len(report.Found), report.Found)
	}
	return nil
}
