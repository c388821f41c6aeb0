const main = document.querySelector("main");

function openPage() {
  const find = (name) => document.getElementById(`page-${name}`);
  const page = find(location.hash.slice(1)) ?? find("overview");
  const tab = page.dataset.tab ?? page.id.replace("page-", "");
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  inView.disconnect();
  for (const plot of main.querySelectorAll(".js-plotly-plot")) Plotly.purge(plot);
  main.replaceChildren(page.content.cloneNode(true));
  for (const plot of main.querySelectorAll(".plot")) inView.observe(plot);
  scrollTo(0, 0);
}

const inView = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
  { rootMargin: "300px" },
);

function draw(plot) {
  inView.unobserve(plot);
  // plotly is most of this file, so it stays plain text until a figure needs it.
  if (!window.Plotly) {
    const text = document.getElementById("plotly").text;
    document.head.append(Object.assign(document.createElement("script"), { text }));
  }
  const { data, layout } = JSON.parse(plot.firstElementChild.text);
  Plotly.newPlot(plot, data, layout, { responsive: true, displayModeBar: false });
  if (plot.matches(".map")) plot.on("plotly_hover", ({ points }) => showProgram(points[0].customdata));
}

function showProgram(index) {
  const program = document.getElementById(`program-${index}`);
  if (program) document.getElementById("pointed").replaceChildren(program.content.cloneNode(true));
}

main.addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  for (const row of main.querySelectorAll("[data-search]")) row.hidden = !row.dataset.search.toLowerCase().includes(wanted);
});
addEventListener("hashchange", openPage);
openPage();
