package cloud

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

func (c *Cloud) getProducts(r *request, x *document) error {
	var input struct {
		Filters    []struct{ Field, Value string }
		MaxResults int
		NextToken  string
	}
	if err := json.Unmarshal(r.body, &input); err != nil {
		return refuse("InvalidParameterException", "%v", err)
	}
	types := slices.Clone(c.types)
	for _, f := range input.Filters {
		types = slices.DeleteFunc(types, func(t InstanceType) bool {
			value, known := c.attributes(t)[f.Field]
			return known && !slices.Contains(strings.Split(f.Value, ","), value)
		})
	}
	types, next, err := page(r, types, pageLimits{100, 1, 100}, input.MaxResults, input.NextToken)
	if err != nil {
		return err
	}
	products := []string{}
	for _, t := range types {
		dimension := object{"unit": "Hrs", "pricePerUnit": object{"USD": fmt.Sprintf("%.10f", t.Price)}}
		product, err := json.Marshal(object{
			"product": object{"productFamily": "Compute Instance", "attributes": c.attributes(t)},
			"terms":   object{"OnDemand": object{"SKU.TERM": object{"priceDimensions": object{"SKU.TERM.RATE": dimension}}}},
		})
		if err != nil {
			return err
		}
		products = append(products, string(product))
	}
	return x.json(withToken(object{"FormatVersion": "aws_v1", "PriceList": products}, "NextToken", next))
}

func (c *Cloud) attributes(t InstanceType) map[string]string {
	return map[string]string{"instanceType": t.Name, "regionCode": c.cfg.Region, "operatingSystem": "Linux", "tenancy": "Shared",
		"preInstalledSw": "NA", "capacitystatus": "Used", "marketoption": "OnDemand", "productFamily": "Compute Instance"}
}
