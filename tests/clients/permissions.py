"""Who gets past the gate of each operation. Written by hand, to check the declarations.

Each caller but the user is described by its place in the thread that the request names.
"""

USER = {"user"}
OWNERS = USER | {"owner", "owner's instance"}
CREATING = {"participant who may create threads"}
OBSERVING = {"participant who may observe"}
CARRYING = {"participant who may carry"}
DRIVING = {"participant with lifecycle"}
PARTICIPANTS = OWNERS | CREATING | OBSERVING | CARRYING | DRIVING | {"participant"}
READERS = PARTICIPANTS | {"observer", "observer with every grant"}
STRANGERS = {"stranger", "stranger with every grant", "removed owner"}
CREATORS = USER | CREATING | {"observer with every grant", "stranger with every grant"}
LAPSED = {"revoked owner", "expired owner", "closed instance"}
CALLERS = READERS | STRANGERS | LAPSED | {"agent"}

ROWS = [
    (
        USER,
        """
        agent.list agent.show agent.add agent.enable agent.disable agent.revalidate agent.remove
        agent.install agent.installation agent.cancel_install agent.sign_in
        route.list route.add route.set_key route.check route.remove keyring.status
        engine.shutdown engine.backup store.check store.rebuild settings.show settings.update
        project.update project.relocate project.losses project.delete project.commit_all
        project.config project.trust project.distrust project.collisions check.suggest check.add
        client.add client.list client.grant client.ungrant client.revoke client.renew
        carrier.assign
        thread.work thread.commit thread.land thread.push thread.pull_request thread.set_workspace
        environment.list environment.remove job.cancel job.take_offer
        thread.news thread.mark_read thread.mark_unread need.list notice.list notice.take
        draft.show draft.save attachment.add attachment.remove attachment.save
        diff.mark_reviewed comment.list comment.add comment.edit comment.remove comment.send
        run.preview_revert run.revert rule.list rule.revoke
        terminal.list terminal.open terminal.read terminal.send terminal.resize terminal.close
        host.list host.show host.add host.connect host.install host.remove host.terminal
        host.browse source.add source.remove
        relay.list relay.read relay.excerpt relay.send relay.submit relay.show relay.deliveries
        relay.cancel relay.resend relay.approve relay.fork pair.list pair.allow pair.revoke
        relay.confirm_closed
        node.list node.show node.add node.connect node.remove node.readmit node.grant node.ungrant
        node.outbox node.listen
        """,
    ),
    (
        OWNERS,
        """
        thread.update thread.losses thread.archive thread.unarchive thread.delete race.finish
        member.add member.remove inbox.allow
        """,
    ),
    (
        PARTICIPANTS,
        """
        thread.preflight thread.send thread.stop thread.resume thread.fresh_session thread.files
        thread.fork thread.continue_with run.edit run.drop run.continue check.run action.resolve
        message.send attempt.attach_session
        """,
    ),
    (
        READERS,
        """
        thread.show thread.activity thread.read thread.read_since thread.item thread.recap
        thread.find thread.export thread.checks member.list race.show
        run.list run.show run.wait run.diff diff.list diff.file job.list job.wait job.output
        attachment.wait attachment.preview inbox.show note.list watch.add subscription.open
        """,
    ),
    (CREATORS, "thread.new race.start project.add project.branches carrier.new_thread"),
    ({"agent"}, "tool.thread_list tool.thread_read tool.thread_send tool.thread_status"),
    (USER | OBSERVING, "attempt.observe"),
    (
        USER | CARRYING,
        "attempt.claim attempt.wait note.read note.piped note.acknowledge note.reply",
    ),
    (USER | DRIVING, "carrier.admit attempt.start attempt.start_turn attempt.settle"),
    (READERS | {"stranger with every grant"}, "project.show"),
    (
        # Their handlers show or change only what is the caller's own.
        READERS | STRANGERS,
        """
        engine.status engine.capabilities feed.read project.list thread.list thread.search
        action.list client.show instance.open instance.close
        inbox.describe inbox.send note.sent note.show note.withdraw watch.list watch.cancel
        message.show message.list message.cancel message.claim message.wait message.acknowledge
        message.reply claim.renew claim.intend claim.release claim.confirm claim.fail
        subscription.list subscription.next subscription.confirm subscription.close
        """,
    ),
]

ALLOWED = {operation: callers for callers, names in ROWS for operation in names.split()}
