// Browses the REST API. With no validator, nothing is fetched from another site.
const domNode = document.querySelector("#api");
SwaggerUIBundle({ domNode, url: domNode.dataset.schema, validatorUrl: null, deepLinking: true });
