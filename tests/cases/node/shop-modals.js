// Report: vue-final/vue-final-modal#206
// Bug: A modal joins its plugin's shared list when it is created, and leaves when it is destroyed.
//   Rendering on the server runs no destroy hook, so each request's modal stays, and keeps the
//   whole page through its parent.
// Holder: modals | modalApi | modalApi.modals | ModalApi.modals
// Weight: Modal | ProductPage | Component
const { fixed, text } = require('./rounds');

class ModalApi {
  modals = [];

  find(name) {
    return this.modals.find((modal) => modal.props.name === name);
  }
}

const modalApi = new ModalApi();

class Component {
  constructor(parent, props) {
    this.parent = parent;
    this.props = props;
    this.children = [];
    parent?.children.push(this);
  }

  created() {}
}

class Modal extends Component {
  created() {
    if (!fixed) modalApi.modals.push(this);
  }

  mounted() {
    if (fixed) modalApi.modals.push(this);
  }

  beforeDestroy() {
    modalApi.modals.splice(modalApi.modals.indexOf(this), 1);
  }

  render() {
    return `<dialog id="${this.props.name}"></dialog>`;
  }
}

class ProductPage extends Component {
  render() {
    const items = this.props.products.map((product) => `<li>${product.title}</li>`);
    return `<ul>${items.join('')}</ul>${renderOnServer(Modal, this, { name: 'basket' })}`;
  }
}

function renderOnServer(Type, parent, props) {
  const component = new Type(parent, props);
  component.created();
  return component.render();
}

exports.round = () => {
  for (let i = 0; i < 400; i++) {
    const products = Array.from({ length: 20 }, () => ({ title: text(30), about: text(160) }));
    renderOnServer(ProductPage, null, { url: `/shelf/${i}`, products });
  }
};
