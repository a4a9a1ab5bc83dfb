SELECT count(*), sum(store_sales.net_paid)
FROM store JOIN store_sales ON store.id = store_sales.store_id
WHERE store.s_store_name = 'My Store'
