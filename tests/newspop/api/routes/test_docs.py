from playwright.sync_api import expect


def test_the_docs_work_under_the_policy_with_nothing_from_other_hosts(s, serve, page):
    page.goto(str(serve(s.news(title="Rates rise")).base_url.join("/docs")))
    page.get_by_text("/api/board", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("Rates rise")
