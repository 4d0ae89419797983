// A street map from a tile server. It is off until the user names one, each time that the page is opened.
class Streets {
  #layer = null;
  isShown = false;

  constructor(map, onChange) {
    Object.assign(this, { map, onChange });
    byId("streets").onclick = () => (this.#layer ? this.#turnOff() : byId("streets-dialog").showModal());
    byId("streets-cancel").onclick = () => byId("streets-dialog").close();
    byId("streets-form").onsubmit = (event) => {
      event.preventDefault();
      byId("streets-dialog").close();
      this.#turnOn(byId("tiles").value.trim());
    };
  }

  #turnOn(template) {
    const server = template.split("/")[2];
    // OpenStreetMap's servers want to know which site asks.
    this.#layer = L.tileLayer(template, { referrerPolicy: "origin" }).addTo(this.map);
    this.#layer.once("tileload", () => this.#show(true, `Streets: ${byId("tiles-credit").value || server}`));
    this.#layer.on("tileerror", () => this.isShown || fill("streets-credit", `${server} sent no street map`));
    byId("streets").ariaPressed = true;
  }

  #turnOff() {
    this.#layer.remove().off();
    this.#layer = null;
    byId("streets").ariaPressed = false;
    this.#show(false, "");
  }

  #show(isShown, credit) {
    this.isShown = isShown;
    fill("streets-credit", credit);
    this.onChange();
  }
}
