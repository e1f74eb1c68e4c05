package pack

import "howdah.dev/howdah/internal/yamlfile"

func (v validator) configType(at yamlfile.Place, configType ConfigType) {
	for key, property := range configType.Properties {
		v.property(at.At("properties", key), property)
	}
	v.patterns(at.At("not_for_clients"), configType.NotForClients)
	for i, refusal := range configType.Refuse {
		v.patterns(at.At("refuse", i), refusal.Match)
	}
}

func (v validator) property(at yamlfile.Place, property Property) {
	oneOf(at.At("type"), "type", property.Type, TypeString, TypeInt, TypeBool, TypePort, TypeSize, TypeWords, TypeContent, TypeSecret)
	v.propertyDefault(at, property)
	if property.Required && (property.HasDefault() || property.Type == TypeSecret) {
		at.At("required").Errorf("a property that has a default, or is generated, cannot be required")
	}
	if len(property.Choices) > 0 && (property.Type == TypeContent || property.Type == TypeSecret) {
		at.At("choices").Errorf("a property of type %s cannot have choices", property.Type)
	}
	for i, choice := range property.Choices {
		if err := property.validate(choice); err != nil {
			at.At("choices", i).Errorf("a choice must be %v, not %q", err, choice)
		}
	}
	for _, component := range property.For {
		if component != Clients {
			known(at.At("for"), "component", component, v.Components)
		}
	}
}

func (v validator) propertyDefault(at yamlfile.Place, property Property) {
	switch {
	case !property.HasDefault():
	case property.Type == TypeSecret:
		at.Errorf("a secret cannot have a default, which every cluster would share; one is generated for each")
	case property.Type == TypeContent && property.Default != "":
		at.At("default").Errorf("content takes its default from a file: use default_file")
	case property.Type == TypeContent:
		if name := property.DefaultFile; v.dir.need(at.At("default_file"), name) {
			if line, err := checkContent(string(v.content[name])); err != nil {
				v.dir.mistakes[name] = mistake(name, line, "the file "+err.Error())
			}
		}
	case property.DefaultFile != "":
		at.At("default_file").Errorf("default_file needs the type content")
	case isTemplate(property.Default):
		v.template(at.At("default"), property.Default)
	default:
		if err := property.validate(property.Default); err != nil {
			at.At("default").Errorf("the default must be %v, not %q", err, property.Default)
		}
	}
}
