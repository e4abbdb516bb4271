// Asks a what-if again when the chart under its answer changes.

const basis = document.getElementById("basis");
if (basis) {
  new MutationObserver(() => {
    const answer = document.getElementById("supposed");
    if (!answer?.hasChildNodes()) return;
    answer.textContent = "The chart has changed. Comparing again…";
    answer.closest("form")?.requestSubmit();
  }).observe(basis, { attributeFilter: ["data-chart"] });
}
