package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// A binding ties a setting to the field that holds it.
type binding struct {
	// read sets the field from the file, and parse from a variable or a flag.
	read  func(value) error
	parse func(string) error
	// target points to the field. A nested table's has a list of its rows' targets,
	// without the live ones. A reload compares targets.
	target any
	// shown is what Show prints, or nil for nothing.
	shown any
	// inner has a nested table, or the entries of a list of tables.
	inner []table
}

func (b binding) field() reflect.Value { return reflect.ValueOf(b.target).Elem() }

func (b binding) shownAs(shown any) binding {
	b.shown = shown
	return b
}

// omitZero shows nothing for a field that has its zero value.
func (b binding) omitZero() binding {
	if b.field().IsZero() {
		b.shown = nil
	}
	return b
}

// hidden shows only whether the field is set.
func (b binding) hidden() binding { return b.shownAs(hidden).omitZero() }

// onlyIf keeps a table that has no effect out of Show and of a reload's comparison.
func (b binding) onlyIf(inEffect bool) binding {
	if !inEffect {
		b.shown, b.target = nil, nil
	}
	return b
}

// checked adds a check, which runs once the file's value has been read.
func (b binding) checked(check func() error) binding {
	read := b.read
	b.read = func(v value) error {
		if err := read(v); err != nil {
			return err
		}
		return check()
	}
	return b
}

// into makes a setter from a parser.
func into[In, Out any](dst *Out, parse func(In) (Out, error)) func(In) error {
	return func(in In) (err error) {
		*dst, err = parse(in)
		return err
	}
}

// custom binds a setting that only the file can set.
func custom[T any](dst *T, read func(value) (T, error)) binding {
	return binding{read: into(dst, read), target: dst, shown: *dst}
}

// text binds a setting that the file gives as a string.
func text[T any](dst *T, parse func(string) (T, error)) binding {
	b := custom(dst, func(v value) (parsed T, err error) {
		s, ok := v.v.(string)
		if !ok {
			return parsed, errors.New(`must be a string in quotes, with its unit if it has one, such as "30s"`)
		}
		return parse(s)
	})
	b.parse = into(dst, parse)
	return b
}

func duration(dst *time.Duration, parse func(string) (time.Duration, error)) binding {
	return text(dst, parse).shownAs(formatDuration(*dst))
}

// size takes its bounds as a user would write them.
func size(dst *int64, least, most string) binding {
	return text(dst, between(parseSize, least, most, `a size with a unit, such as "256MiB" or "300MB"`)).shownAs(formatSize(*dst))
}

// texts binds a list of strings, which a variable gives with commas between them.
func texts(dst *[]string, parse func(string) (string, error)) binding {
	b := custom(dst, func(list value) ([]string, error) {
		items, ok := list.v.([]any)
		if !ok {
			return nil, errors.New(`must be a list of strings, such as ["one", "two"]`)
		}
		parsed := make([]string, len(items))
		for i, item := range items {
			if err := text(&parsed[i], parse).read(value{v: item}); err != nil {
				return nil, err
			}
		}
		return parsed, nil
	})
	b.parse = func(list string) error {
		var items []any
		for item := range strings.SplitSeq(list, ",") {
			items = append(items, strings.TrimSpace(item))
		}
		return b.read(value{v: items})
	}
	return b
}

// number binds a float from least to most, which may be written as an integer.
func number(dst *float64, least, most float64) binding {
	return custom(dst, func(v value) (float64, error) {
		f, ok := v.v.(float64)
		if n, whole := v.v.(int64); whole {
			f, ok = float64(n), true
		}
		if ok && least <= f && f <= most {
			return f, nil
		}
		return 0, fmt.Errorf("must be a number from %v to %v, without quotes", least, most)
	})
}

// whole binds an integer from least to most.
func whole(dst *int64, least, most int64) binding {
	return custom(dst, func(v value) (int64, error) {
		if n, ok := v.v.(int64); ok && least <= n && n <= most {
			return n, nil
		}
		return 0, fmt.Errorf("must be a whole number from %d to %d, without quotes", least, most)
	})
}

func boolean(dst *bool) binding {
	b := custom(dst, func(v value) (bool, error) {
		on, ok := v.v.(bool)
		if !ok {
			return false, errors.New("must be true or false, without quotes")
		}
		return on, nil
	})
	b.parse = into(dst, parseBool)
	return b
}

// optionalBoolean binds a variable for which false differs from unset.
func optionalBoolean(dst **bool) binding {
	b := text(dst, func(text string) (*bool, error) {
		on, err := parseBool(text)
		return &on, err
	})
	return b.shownAs(*dst != nil && **dst)
}

// nested binds a table within a table.
func nested(t table) binding {
	var targets []any
	for _, s := range t {
		if !s.live {
			targets = append(targets, s.value.target)
		}
	}
	return binding{read: t.read, target: targets, shown: t.shown(), inner: []table{t}}
}

// entries binds a list of tables. read checks one entry and appends it to the list.
func entries[T any](list *[]T, settingsOf func(*T) table, read func(value) error) binding {
	b := binding{read: eachEntry(read), target: list}
	var shown []map[string]any
	for i := range *list {
		t := settingsOf(&(*list)[i])
		b.inner, shown = append(b.inner, t), append(shown, t.shown())
	}
	return b.shownAs(shown)
}

// eachEntry makes the reader of a list of tables from the reader of one.
func eachEntry(read func(value) error) func(value) error {
	return func(list value) error {
		items, ok := list.v.([]any)
		if !ok {
			return fmt.Errorf("must be a list of tables; start each with [[%s]]", list.path)
		}
		for i, item := range items {
			entry := value{list.doc, itemPath(list.path, i), item}
			if err := read(entry); err != nil {
				return entry.place(err)
			}
		}
		return nil
	}
}
