package pack

import (
	"strings"
	"testing"
	"text/template"
)

func TestATemplateMayWriteUpToTheLimit(t *testing.T) {
	const text = `{{range .Times}}{{$.Piece}}{{end}}`
	s := &Service{templates: map[string]*template.Template{}}
	if _, problem := s.compile(text); problem != "" {
		t.Fatal(problem)
	}
	piece := strings.Repeat("x", largestOutput/2)
	if filled, err := s.Expand(text, map[string]any{"Times": 2, "Piece": piece}); err != nil || len(filled) != largestOutput {
		t.Errorf("got %d bytes and %v", len(filled), err)
	}
	if _, err := s.Expand(text, map[string]any{"Times": 5, "Piece": piece[:(largestOutput+1)/5]}); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("got %v", err)
	}
}
