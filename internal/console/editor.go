package console

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/client"
)

// mostMistakes keeps one cause on a thousand hosts from burying the editor.
const mostMistakes = 20

// lineInOutput finds where checkers say that a mistake is, as in "nginx.conf:12" and "line 12".
var lineInOutput = regexp.MustCompile(`(?:\.[a-z]+:|\bline )(\d{1,7})\b`)

// editor is a whole file in a form.
type editor struct {
	Name, Text string
	Base       int64
	// CRLF keeps a file's own line ends, which a browser loses.
	CRLF bool
	// Resettable means that the pack's text can be had back.
	Resettable bool
	Download   string
	// Theirs compares the newest version with the text, once someone else has saved first.
	Theirs []diffRow
}

func (v *visit) editor(name, saved string, base int64) editor {
	e := editor{Name: name, Text: plainLines(saved), Base: base, CRLF: strings.Contains(saved, "\r\n")}
	if !v.r.PostForm.Has("text") {
		return e
	}
	if e.Text = plainLines(v.r.PostForm.Get("text")); v.problem.Code == client.CodeEditConflict {
		e.Theirs = sideBySide(plainLines(saved), e.Text)
	} else {
		e.Base = v.number("base")
	}
	return e
}

func (v *visit) editedText() string {
	if v.ticked("crlf") {
		return strings.ReplaceAll(plainLines(v.r.PostForm.Get("text")), "\n", "\r\n")
	}
	return plainLines(v.r.PostForm.Get("text"))
}

// reviewEdit turns a plan's problems into a refusal, so that the text stays on the page beside them.
func (v *visit) reviewEdit(plan client.Plan, err error) error {
	if err != nil || len(plan.Problems) == 0 {
		return v.review(plan, err)
	}
	refusal := &client.Error{Status: http.StatusUnprocessableEntity, Code: client.CodeMistakes}
	add := func(message string) {
		mistake := client.Mistake{Message: message}
		// The lines of a checker are not those of the cluster file.
		if found := lineInOutput.FindStringSubmatch(message); found != nil && v.ticked("name") {
			mistake.Line, _ = strconv.Atoi(found[1])
		}
		if message != "" && !slices.Contains(refusal.Mistakes, mistake) && len(refusal.Mistakes) < mostMistakes {
			refusal.Mistakes = append(refusal.Mistakes, mistake)
		}
	}
	for _, problem := range plan.Problems {
		add(strings.TrimPrefix(problem.Host+": "+problem.Message, ": "))
		for _, line := range problem.Output {
			add(line)
		}
		add(problem.Hint)
	}
	return refusal
}

func showConfigFile(v *visit) error {
	config, set, err := v.configOf()
	if err != nil {
		return err
	}
	name := v.field("name")
	at := slices.IndexFunc(config.Values, func(value client.ConfigValue) bool { return value.Name == name })
	if at < 0 {
		return showNothing(v)
	}
	e := v.editor(settingName(client.Setting{Group: v.field("group"), Name: name}), config.Values[at].Value, config.Version)
	e.Resettable = set[name]
	return v.show("editor", v.targetPage("/config", e))
}

func editConfigFile(v *visit) error {
	edit := client.ValueEdit{Group: v.field("group"), Name: v.field("name")}
	if v.field("do") != "reset" {
		edit.Value = new(v.editedText())
	}
	return v.edit(client.EditRequest{Values: []client.ValueEdit{edit}})
}

func showClusterFile(v *visit) error {
	target := v.target()
	file, err := v.api.ClusterFile(v.ctx, target.Cluster, 0)
	if err != nil {
		return err
	}
	e := v.editor(target.Cluster+".yaml", string(file.Content), file.Version.Number)
	e.Download = targetPath(target, "file", "download")
	return v.show("editor", v.targetPage("/file", e))
}

func editClusterFile(v *visit) error {
	cluster, file := v.target().Cluster, []byte(v.editedText())
	if v.field("do") == "save" {
		return v.saved(v.api.SaveClusterFile(v.ctx, cluster, client.SaveFileRequest{Base: v.number("base"), Note: v.field("note"), File: file}))
	}
	plan, err := v.api.PlanCluster(v.ctx, cluster, client.PlanRequest{File: file, Note: v.field("note")})
	if err == nil && plan.Version != v.number("base") {
		message := v.t("Nothing was saved: you started from version %d, and the newest is %d.", v.number("base"), plan.Version)
		return &client.Error{Status: http.StatusConflict, Code: client.CodeEditConflict, Message: message}
	}
	return v.reviewEdit(plan, err)
}

func downloadClusterFile(v *visit) error {
	cluster := v.target().Cluster
	file, err := v.api.ClusterFile(v.ctx, cluster, v.number("version"))
	if err != nil {
		return err
	}
	return v.download(cluster+".yaml", "application/yaml", file.Content)
}
