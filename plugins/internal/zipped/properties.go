package zipped

import (
	"path"
	"slices"
	"strings"
	"time"
)

// placeholderTitles are what programs write where the author gave none.
var placeholderTitles = []string{
	"untitled", "untitled document", "untitled presentation", "unknown", "title", "default", "slide 1", "no slide title",
	"presentation", "presentation1", "powerpoint presentation", "pptxgenjs presentation",
	"powerpoint-präsentation", "présentation powerpoint", "presentación de powerpoint", "presentazione standard di powerpoint",
	"apresentação do powerpoint", "powerpoint-presentatie", "powerpoint-presentation", "prezentacja programu powerpoint",
	"презентация powerpoint", "powerpoint プレゼンテーション", "powerpoint 演示文稿", "powerpoint 簡報", "powerpoint 프레젠테이션",
}

// placeholderTimes begin the times that stand for none: Calibre's, the zeros of several clocks,
// and that of the template from which python-pptx makes every file.
var placeholderTimes = []string{"0", "1601-01-01", "1970-01-01T00", "1980-01-01T00", "2013-01-27T09:1"}

// StatedTitle returns the title in a file's properties, or "" for a placeholder or a file's name.
func StatedTitle(title string) string {
	title = OneLine(title)
	lower := strings.ToLower(title)
	if slices.Contains(placeholderTitles, lower) ||
		slices.Contains([]string{".ppt", ".pptx", ".odp", ".doc", ".docx", ".odt"}, path.Ext(lower)) {
		return ""
	}
	return title
}

// StatedTime returns a time in a file's properties in a form that compares as bytes, or "" for a
// placeholder or what is no time.
func StatedTime(text string) string {
	text = strings.TrimSpace(text)
	if slices.ContainsFunc(placeholderTimes, func(p string) bool { return strings.HasPrefix(text, p) }) {
		return ""
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC().Format(time.RFC3339)
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05", time.DateOnly, "2006-01", "2006"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Format(layout)
		}
	}
	return ""
}
