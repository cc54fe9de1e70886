package host

import "searchd/plugins/mediatype"

// autoChunker names the plugin that core.AutoChunker stands for.
func autoChunker(mediaType string) string {
	switch mediatype.Essence(mediaType) {
	case mediatype.Markdown, "text/x-markdown", mediatype.PDF, mediatype.Docx:
		return "markdown"
	case mediatype.HTML, "application/xhtml+xml":
		return "html"
	}
	if mediatype.Language(mediaType) != "" {
		return "code"
	}
	return "plain"
}
