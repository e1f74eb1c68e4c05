package console

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/client"
)

// wizardStep is one page of the way from chosen services to a plan.
type wizardStep struct {
	name  string
	title phrase
	// show gives the template its data, and read takes the form into the choices.
	show func(*visit, client.Setup) (any, error)
	read func(*visit, *client.Setup) error
}

func wizardSteps() []wizardStep {
	return []wizardStep{
		{"hosts", phrase("Hosts"), offerHosts, readHosts},
		{"racks", phrase("Racks"), offerRacks, readRacks},
		{"placement", phrase("Placement"), func(*visit, client.Setup) (any, error) { return nil, nil }, readPlacement},
		{"config", phrase("Config"), offerConfig, readConfig},
	}
}

func (c *console) setupRoutes() {
	for at, step := range wizardSteps() {
		c.form("/setup/{id}/"+step.name, func(v *visit) error { return showStep(v, at) }, func(v *visit) error { return takeStep(v, at) })
	}
}

func showStep(v *visit, at int) error {
	id, steps := v.r.PathValue("id"), wizardSteps()
	setup, err := v.api.Setup(v.ctx, id)
	if err != nil {
		return err
	}
	if setup.Finished {
		return v.goTo(withQuery(path("clusters", setup.Cluster), "done", "chosen"))
	}
	own, err := steps[at].show(v, setup)
	if err != nil {
		return err
	}
	var links []link
	for i, step := range steps {
		links = append(links, link{Text: v.say(step.title), Path: path("setup", id, step.name), Current: i == at})
	}
	data := map[string]any{"Setup": setup, "Steps": links, "Own": own, "Last": at == len(steps)-1}
	if at > 0 {
		data["Back"] = links[at-1].Path
	}
	p := page{Title: v.t("Create a cluster"), Section: "clusters", Crumbs: []link{{Text: v.t("Store"), Path: "/store"}}, Data: data}
	if setup.Cluster != "" {
		p.Title = v.t("Add services to %s", setup.Cluster)
	}
	return v.show("setup-"+steps[at].name, p)
}

func takeStep(v *visit, at int) error {
	id, steps := v.r.PathValue("id"), wizardSteps()
	setup, err := v.api.Setup(v.ctx, id)
	if err == nil {
		err = steps[at].read(v, &setup)
	}
	if err == nil {
		setup, err = v.api.SaveSetup(v.ctx, id, setup.Choices)
	}
	switch {
	case err != nil:
		return err
	case v.field("do") == "join":
		return showStep(v, at)
	case v.ticked("go") || setup.Finished:
		return v.goTo(v.localPath("go", v.r.URL.Path))
	case len(setup.Mistakes) > 0:
		return v.refuseChoices(setup.Mistakes)
	case v.field("do") == "download":
		return v.download(cmp.Or(setup.Cluster, setup.Choices.Name)+".yaml", "application/yaml", []byte(setup.File))
	case at < len(steps)-1:
		return v.goTo(path("setup", id, steps[at+1].name))
	}
	plan, err := v.api.PlanCluster(v.ctx, setup.Cluster, client.PlanRequest{File: []byte(setup.File), Check: true})
	if refusal, refused := errors.AsType[*client.Error](err); refused && len(refusal.Mistakes) > 0 {
		return v.refuseChoices(refusal.Mistakes)
	}
	return v.review(plan, err)
}

// refuseChoices leaves out the lines of a file that the visitor has not seen.
func (v *visit) refuseChoices(mistakes []client.Mistake) error {
	var messages []string
	for _, mistake := range mistakes {
		messages = append(messages, mistake.Message)
	}
	return v.refuse(strings.Join(messages, "\n"))
}

// readPlacement pins what was changed. What is emptied goes back to Howdah.
func readPlacement(v *visit, setup *client.Setup) error {
	placement := map[string][]string{}
	maps.Copy(placement, setup.Choices.Placement)
	for _, service := range setup.Services {
		for _, component := range service.Components {
			key := service.Name + "/" + component.Name
			if _, changed := v.typed(key); changed {
				placement[key] = v.names("value:" + key)
			}
		}
	}
	setup.Choices.Placement = placement
	return nil
}

// serviceForm keeps all but a service's required values out of the way.
type serviceForm struct {
	Name     string
	Required []control
	Others   []fieldset
	Open     bool
}

func offerConfig(v *visit, setup client.Setup) (any, error) {
	var forms []serviceForm
	for _, service := range setup.Services {
		form, others := serviceForm{Name: service.Name}, []control{}
		for _, value := range service.Values {
			chosen, set := setup.Choices.Config[service.Name][value.Name]
			if set {
				value.Value = chosen
			}
			if c := v.control(service.Name+":"+value.Name, value, set && !value.Required); value.Required {
				form.Required = append(form.Required, c)
			} else {
				others, form.Open = append(others, c), form.Open || set
			}
		}
		form.Others = fieldsets(others)
		forms = append(forms, form)
	}
	slices.SortStableFunc(forms, func(a, b serviceForm) int { return len(b.Required) - len(a.Required) })
	return forms, nil
}

func readConfig(v *visit, setup *client.Setup) error {
	config := map[string]map[string]string{}
	maps.Copy(config, setup.Choices.Config)
	for _, service := range setup.Services {
		values := map[string]string{}
		maps.Copy(values, config[service.Name])
		for _, value := range service.Values {
			id := service.Name + ":" + value.Name
			if text, changed := v.typed(id); v.ticked("unset:"+id) || changed && text == "" {
				delete(values, value.Name)
			} else if changed {
				values[value.Name] = text
			}
		}
		config[service.Name] = values
	}
	setup.Choices.Config = config
	return nil
}
