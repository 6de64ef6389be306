// What `newspop status` says.

import { poll } from "./api.js";
import { fill, html } from "./dom.js";
import { count, duration, integer, moment, sentence } from "./format.js";
import { failureState, heading, keyFigures, section, stateMark, table } from "./parts.js";

const INPUT = {
  news: "News events",
  feedback: "Feedback events",
  posts: "Posts",
  rejected: "Rejected",
  expired: "Too old on arrival",
  deleted: "Deleted",
  waiting: "Readings waiting for their story",
  orphaned: "Readings that found no story",
  misdated: "Records with a wrong time",
};
const SETTLED = { examples: "Settled with a whole count", partial: "Settled with a partial count", unobserved: "Settled with no count" };
const CHECKS = { source: "Sources", webhook: "Webhooks", feed: "Feeds" };
const TONES = { failing: "bad", working: "good" };
const CHECKS_LISTED = 20;
const ISO_TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

const sum = (numbers) => Object.values(numbers).reduce((total, number) => total + number, 0);
// A receiver's reply may hold something that only looks like a time.
const localTime = (text) => (Number.isNaN(Date.parse(text)) ? text : moment(text));
const withLocalTimes = (text) => text.replace(ISO_TIME, localTime);
const prose = (text) => `${sentence(withLocalTimes(text))}.`;

function checkRow({ name, state, last_success: success, failure, failing_since: since }) {
  return html("li",
    html("bdi", name),
    html(`span.${TONES[state] ?? "lead"}`, sentence(state)),
    failure && html("p", html("bdi", withLocalTimes(failure))),
    html("p.lead", success ? `Last success ${moment(success)}.` : "No success yet.", since && ` Failing since ${moment(since)}.`));
}

function checkList(title, checks) {
  if (!checks.length) return null;
  const total = (some) => some.reduce((sum, check) => sum + check.count, 0);
  const failing = total(checks.filter((check) => check.state === "failing"));
  const rest = checks.length > CHECKS_LISTED && [` The first ${CHECKS_LISTED} are here, and `, html("a", { href: "health" }, "all as JSON"), "."];
  return section(title, [`${integer(failing)} of ${integer(total(checks))} failing.`, rest],
    html("ul.checks", checks.slice(0, CHECKS_LISTED).map(checkRow)));
}

function unmatchedFeedback({ readings, unmatched, unmatched_share: share, commonest }) {
  const lead = readings
    ? `${Math.round(share * 100)}%: ${integer(unmatched)} of the latest ${integer(readings)} readings.`
    : "No readings have come of late.";
  const links = Object.entries(commonest).sort(([, one], [, other]) => other - one);
  const row = ([link, number]) => [html("bdi", link), integer(number)];
  return section("Feedback that matches no story", lead, links.length > 0 && table(["Link or id", "Readings"], links.map(row)));
}

function modelFigure({ version, loss, age_seconds: age }) {
  if (loss && version) return ["Lost", `was v${version}`];
  return version ? [`v${version}`, `made ${duration(age)} ago`] : ["None yet"];
}

function details({ counts, items, model, workers, lag, warnings, checks, feedback, refusals, ...health }) {
  const counted = (labels) => Object.entries(labels).map(([name, label]) => [label, integer(counts[name])]);
  const rejections = [...new Set([...Object.values(workers).flatMap((worker) => worker.rejections), ...refusals])];
  const worker = ([name, beat]) =>
    [name, count(beat.events_per_second), integer(sum(beat.lag)), beat.latency_ms.p99 == null ? "–" : `${integer(beat.latency_ms.p99)} ms`];
  return [
    warnings.map((warning) => html("p.note", html("b", "Warning. "), prose(warning))),
    model.warm_up && html("p.note", prose(model.warm_up)),
    keyFigures([
      ["Events a second", count(health.events_per_second), "over the last ten seconds"],
      ["Behind by", duration(health.clock_delay_seconds), `${integer(sum(lag))} records to read`],
      ["Stories", integer(sum(items) - items.unobserved), "on the boards"],
      ["Model", ...modelFigure(model)],
    ]),
    html("div.split",
      section("Input", "Since the start.", table(null, counted(INPUT))),
      section("Stories", "By state now, and settled since the start.",
        table(null, [...Object.entries(items).map(([state, number]) => [stateMark({ state }), integer(number)]), ...counted(SETTLED)])),
      Object.keys(workers).length > 0 &&
        section("Workers", null, table(["Name", "Events/s", "Lag", "Latency, p99"], Object.entries(workers).map(worker))),
      section("Latest rejections", null,
        rejections.length ? html("ul.reasons", rejections.map((reason) => html("li", reason))) : html("p.lead", "None.")),
      unmatchedFeedback(feedback),
      Object.entries(CHECKS).map(([kind, title]) => checkList(title, checks.filter((check) => check.kind === kind)))),
  ];
}

export function healthView(_, signal) {
  const content = html("div");
  const verdict = ({ healthy, state, cause }) =>
    html("p.verdict", html(healthy ? "b.good" : "b.bad", sentence(state)), " ", html("span", prose(cause)));
  poll("health", {}, {
    signal,
    onData: (health) => fill(content, verdict(health), health.counts && details(health)),
    onFailure: (failure) => fill(content, failureState(failure)),
  });
  return [heading("Health", "Whether stories and feedback are coming in, and being learned from."), content];
}
