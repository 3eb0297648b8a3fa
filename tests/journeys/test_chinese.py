import re

from playwright.sync_api import expect

from tests.journeys.steps import click
from tests.people import PASSWORD


def say(page, text):
    page.wait_for_load_state()
    page.get_by_role("textbox", name="输入消息").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".reply:not([data-stream])")).to_be_visible()


def test_a_first_fact_is_remembered_and_forgotten_in_chinese(chromium, site, model):
    with chromium.new_context(base_url=site, locale="zh-CN") as context:
        page = context.new_page()
        page.goto("/")
        page.locator("[type=email]").fill("lin@example.com")
        page.get_by_label("密码").fill(PASSWORD)
        click(page, "注册")
        click(page, "记住……")
        expect(page.get_by_role("textbox", name="输入消息")).to_have_value("记住：")
        say(page, "记住：我的狗叫豆豆")
        expect(page.locator(".notice")).to_have_text("已保存 · 撤销")

        with page.expect_navigation():
            page.get_by_role("link", name="新对话").click()
        say(page, "我的狗叫什么？")
        assert "我的狗叫豆豆" in model.requests[1]["messages"][0]["content"]
        expect(page.locator(".reply")).to_contain_text("参考了 1 条记忆")

        page.get_by_role("link", name="记忆", exact=True).click()
        row = page.locator(".memories li")
        expect(row).to_contain_text(re.compile(r"豆豆.*事实.*个人.*\d+月\d+日从你的对话", re.S))
        click(row, "忘记")
        click(page.get_by_role("dialog"), "忘记")
        expect(page.get_by_role("dialog")).to_contain_text("已忘记记忆")

        page.goto("/settings/")
        page.get_by_label("语言", exact=True).select_option("en")
        expect(page.get_by_role("heading", name="Settings")).to_be_visible()
