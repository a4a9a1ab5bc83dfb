-- The help desk's reports that join by something other than equal columns. Each is named by the line above it.

-- cast-to-date
SELECT day, count(*) FROM message JOIN calendar ON sent_at::date = day
WHERE year = 2024 AND month = 2 AND weekend GROUP BY 1;

-- local-date
SELECT day, count(*) FROM ticket JOIN calendar ON (opened_at AT TIME ZONE 'UTC' AT TIME ZONE 'Asia/Tokyo')::date = day
WHERE year = 2023 AND month = 7 AND weekend GROUP BY 1;

-- truncated-to-week
SELECT day, count(*) FROM ticket JOIN calendar ON date_trunc('week', updated_at) = day
WHERE year = 2024 AND month = 5 GROUP BY 1;

-- days-later
SELECT action, count(*) FROM audit a JOIN calendar c ON a.day + 30 = c.day WHERE year = 2024 AND month = 9 GROUP BY 1;

-- within-a-window
SELECT c.day, count(*) FROM message JOIN calendar c ON sent_at BETWEEN c.day + interval '9 hour' AND c.day + interval '17 hour'
WHERE year = 2023 AND month = 11 AND weekend GROUP BY 1;

-- since-a-cursor
SELECT job, count(*) FROM message JOIN job_cursor ON sent_at > last_seen - interval '40 day' GROUP BY 1;

-- scalar-bounds
SELECT sum(minutes) FROM time_entry
WHERE day >= (SELECT min(day) FROM calendar WHERE year = 2024 AND month = 3)
  AND day <= (SELECT max(day) FROM calendar WHERE year = 2024 AND month = 3);

-- array-of-days
SELECT action, count(*) FROM audit WHERE day = ANY (ARRAY(SELECT day FROM calendar WHERE year = 2024 AND month = 3)) GROUP BY 1;

-- in-under-or
SELECT count(*) FROM ticket
WHERE assignee_id IN (SELECT id FROM agent WHERE role = 'admin' AND NOT active)
   OR requester_id IN (SELECT id FROM contact WHERE vip AND country = 'FI');

-- longest-entries
SELECT e.id, minutes, name FROM time_entry e JOIN activity a ON a.id = activity_id ORDER BY minutes DESC, e.id LIMIT 50;

-- earliest-audits
SELECT a.id, a.day, email FROM audit a JOIN agent ON agent.id = agent_id ORDER BY a.day, a.id LIMIT 50;

-- folded-reference
SELECT count(*) FROM ticket t JOIN survey s ON lower(t.reference) = lower(s.reference) WHERE answered_on = '2024-06-01';

-- coalesced-key
SELECT count(*) FROM message m JOIN agent a ON a.id = coalesce(m.agent_id, 0) WHERE role = 'admin';

-- last-message
SELECT t.id, m.sent_at FROM ticket t
JOIN (SELECT ticket_id, sent_at, row_number() OVER (PARTITION BY ticket_id ORDER BY sent_at DESC) AS n FROM message) m
  ON m.ticket_id = t.id AND n = 1
WHERE t.priority = 'urgent' AND t.status = 'waiting';

-- grouped-view
SELECT a.email, e.last_day FROM agent a
JOIN (SELECT agent_id, max(day) AS last_day FROM time_entry GROUP BY 1) e ON e.agent_id = a.id
WHERE a.role = 'admin' AND NOT a.active;

-- cte-read-twice
WITH work AS (SELECT agent_id, activity_id, minutes FROM time_entry WHERE minutes > 5)
SELECT sum(minutes) FROM work JOIN agent ON agent.id = agent_id WHERE role = 'admin'
UNION ALL SELECT sum(minutes) FROM work JOIN activity ON activity.id = activity_id WHERE name = 'activity-33';

-- never-audited
SELECT count(*) FROM agent WHERE role = 'admin' AND NOT EXISTS (SELECT FROM audit WHERE agent_id = agent.id AND action = 'view');

-- left-join-where
SELECT count(*) FROM time_entry e LEFT JOIN agent a ON a.id = agent_id WHERE coalesce(a.role, '') = 'admin';
