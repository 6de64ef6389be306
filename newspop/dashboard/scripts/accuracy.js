// The scores that settled stories really held, judged beside simple baselines.

import { poll } from "./api.js";
import { fill, html, svg } from "./dom.js";
import { decimal, integer } from "./format.js";
import { emptyState, failureState, heading, keyFigures, section, table } from "./parts.js";

const OURS = "newspop";
const METHODS = {
  [OURS]: "newspop",
  "count-so-far": "Count so far",
  "szabo-huberman": "Szabo–Huberman",
  "source-average": "Source’s average",
  "hacker-news-formula": "Hacker News formula",
  "newest-first": "Newest first",
};
const AGES = { "0h": "At 0 h", "1h": "1 h", "3h": "3 h", "12h": "12 h" };

const share = (value) => (value == null ? "–" : `${Math.round(value * 100)}%`);
const nameOf = (method) => (method === OURS ? html("span.ours", METHODS[method]) : METHODS[method]);

function report(accuracy) {
  const figure = (age, method, name) => accuracy[`${age}:${method}:${name}`];
  const methodsWith = (ages, name) => Object.keys(METHODS).filter((method) => ages.some((age) => figure(age, method, name) != null));
  const ages = Object.keys(AGES).filter((age) => `${age}:${OURS}:rmsle` in accuracy);
  const columns = (first) => [first, ...ages.map((age) => AGES[age])];
  const tooFew = () => html("p.note", "Too few stories have settled to measure this.");

  function byAge(name, bestOf) {
    const methods = methodsWith(ages, name);
    const cell = (age, method) => {
      const best = bestOf(...methods.map((other) => figure(age, other, name)).filter((value) => value != null));
      const shown = decimal(figure(age, method, name));
      return shown === decimal(best) ? html("strong", shown) : shown;
    };
    const rows = methods.map((method) => [nameOf(method), ...ages.map((age) => cell(age, method))]);
    return rows.length ? table(columns("Method"), rows) : tooFew();
  }

  const front = (method) => figure("all", method, "front_page_ndcg10");
  const ranked = methodsWith(["all"], "front_page_ndcg10").sort((a, b) => front(b) - front(a));
  const rival = ranked.find((method) => method !== OURS);
  const bar = (method) => html(method === OURS ? "li.ours" : "li",
    html("span", METHODS[method]),
    svg("svg", { "aria-hidden": "true" }, svg("rect", { width: `${100 * front(method)}%`, y: "25%", height: "50%" })),
    html("b", decimal(front(method))));
  const leadHours = (method) => figure("all", method, "lead_hours");
  const lead = (method) => (leadHours(method) == null ? "–" : `${integer(leadHours(method))} h`);
  const earliestRival = methodsWith(["all"], "lead_hours").filter((method) => method !== OURS).sort((a, b) => leadHours(b) - leadHours(a))[0];
  const own = (label, name, format) => [label, ...ages.map((age) => format(figure(age, OURS, name)))];

  return [
    keyFigures([
      ["Front page quality", decimal(front(OURS)), rival && `the best baseline has ${decimal(front(rival))}`],
      ["Hits spotted", lead(OURS), `before the horizon; by the best baseline, ${lead(earliestRival)}`],
      ["Intervals that held", share(figure("0h", OURS, "coverage")), "at publication; the aim is 80%"],
      ["Stories judged", integer(accuracy.items), "the latest to settle"],
    ]),
    html("div.split",
      section("The front page", "How near its first ten came to the best ten, in hindsight. NDCG@10: 1 is perfect.",
        ranked.length ? html("ul.bars", ranked.map(bar)) : tooFew()),
      section("Ranking, by age", "Each day’s stories, by their scores at one age. NDCG@10; the best is bold.", byAge("ndcg10", Math.max)),
      section("Error, by age", "How far scores were from the final counts. RMS log error: 0 is perfect.", byAge("rmsle", Math.min)),
      section("Intervals and hits", "For newspop alone. A hit is called when its score reaches the topic’s threshold.",
        table(columns("Measure"), [
          own("Interval held", "coverage", share),
          own("Held, for hits", "coverage_of_hits", share),
          own("Hits called", "recall", share),
          own("Calls that were right", "precision", share),
        ]))),
  ];
}

export function accuracyView(_, signal) {
  const content = html("div");
  const nothingYet = () => emptyState("Nothing to judge yet",
    "A story is judged once its final count is in, and the first figures come with the first round of learning.");
  poll("health", {}, {
    signal,
    onData: ({ accuracy, cause }) =>
      fill(content, !accuracy ? failureState({ message: cause }) : accuracy.items ? report(accuracy) : nothingYet()),
    onFailure: (failure) => content.hasChildNodes() || fill(content, failureState(failure)),
  });
  return [heading("Accuracy", "The scores that stories really held, judged against their final counts, beside simple baselines."), content];
}
